// Package ifchain holds the workloads as compiled Go, the baseline for the other engines.
package ifchain

//go:generate go run ../gen
