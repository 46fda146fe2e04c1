// Package querylang parses and checks queries.
package querylang
