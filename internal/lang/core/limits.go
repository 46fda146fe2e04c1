package core

// The limits of a policy. docs/limits.md lists them for users.
const (
	MaxSource     = 8 << 20 // bytes, in a policy or a scenario file
	MaxGoals      = 4096
	MaxOptions    = 64 // per goal, so that an option set fits in a uint64
	MaxClauses    = 8192
	MaxObjects    = 4096
	MaxSlots      = 1 << 20
	MaxNesting    = 200
	MaxDepth      = 50_000 // expression depth, including lets
	MaxLoops      = 6
	MaxWork       = 1 << 24 // objects that one expression visits
	MaxOperations = 1 << 20 // of one expression, for one object or choice
	MaxTicks      = 1<<31 - 1
	MaxPhrase     = 1000       // bytes
	MaxStepTicks  = 10_000_000 // of one step of a scenario
	MaxErrors     = 100
	MaxAncestors  = 32 // the policies that one extends, directly or not
	MaxNormLength = 8  // the arguments in a norm
	// MaxNormValue bounds each argument in a norm, in units of the last digit, so that the squares' sum fits in 64 bits.
	MaxNormValue = 1_000_000_000
)
