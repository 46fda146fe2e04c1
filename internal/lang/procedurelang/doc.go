// Package procedurelang parses and checks procedures.
package procedurelang
