// Package chars classifies and measures the characters of source texts and orders.
package chars
