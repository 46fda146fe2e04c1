// Libbridle is Bridle as a C shared library. bridle.h documents it.
//
//	go build -buildmode=c-shared -o libbridle.so ./cmd/libbridle
package main

func main() {}
