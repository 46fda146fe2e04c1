package orders

import "github.com/bridle/bridle/internal/lang/core"

// Declarations returns the policy's orders that s is an instance of. It is for Bridle's own tools.
func (s Standing) Declarations() []*core.Order {
	declarations := make([]*core.Order, len(s.instances))
	for i := range s.instances {
		declarations[i] = s.instances[i].order
	}
	return declarations
}
