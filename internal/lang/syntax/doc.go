// Package syntax holds the lexer, the expression parser and the error reporter that policies, queries, procedures and scenarios share.
package syntax
