// Package check resolves the names and types of expressions, and lowers them to the core.
package check
