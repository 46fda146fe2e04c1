// Package scenariolang parses scenario files, which are the tests of a policy.
package scenariolang
