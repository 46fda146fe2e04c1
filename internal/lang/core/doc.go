// Package core holds the typed core that every language is lowered to, and the reference evaluator that defines its semantics.
package core
