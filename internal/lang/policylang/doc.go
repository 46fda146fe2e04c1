// Package policylang parses, checks and formats policies.
package policylang
