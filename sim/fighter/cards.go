package fighter

// Card is an eye's classification of one column of the picture.
type Card struct {
	Column int
	Shows  string // a member of the policy's enum Sight
	Belief int    // the probability of an enemy, in per cent
}
