package runtime

// SeedCount is the number of random policies in each property test.
var SeedCount = seedCount
