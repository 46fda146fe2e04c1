package aig

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Claim says that Bad is false on every tick up to which all of Constraints have been true.
type Claim struct {
	Name        string
	Bad         Wire
	Constraints []Wire
}

// EncodeAIGER returns the system in the binary AIGER format, with an output for each of claims that is true when it fails.
// The constraints are folded into the outputs, so a reader needs no extension of the format.
func (s *System) EncodeAIGER(claims []Claim, comment string) []byte {
	var roots []Wire
	for _, claim := range claims {
		roots = append(append(roots, claim.Bad), claim.Constraints...)
	}
	areInputsValid := s.And(s.FindCone(false, roots...).Constraints...)
	outputs := make([]Wire, len(claims))
	isValidRun := map[Wire]Wire{}
	for i, claim := range claims {
		isValidTick := s.And(areInputsValid, s.And(claim.Constraints...))
		if _, exists := isValidRun[isValidTick]; !exists {
			hasFailed := s.AddLatch("a constraint has failed", s.NewInput())
			hasFailed.Next = s.Or(hasFailed.Current, isValidTick.Not())
			isValidRun[isValidTick] = hasFailed.Next.Not()
		}
		outputs[i] = s.And(claim.Bad, isValidRun[isValidTick])
	}
	// Some model checkers refuse a circuit with no latch.
	unused := s.AddLatch("unused", s.NewInput())
	cone := s.FindCone(false, append(slices.Clip(outputs), unused.Current)...)
	data := s.encodeCone(cone, outputs)
	for i, input := range cone.Inputs {
		if word := s.words[input]; word != nil && word.Name != "" {
			data = appendSymbol(data, 'i', i, word.Name)
		}
	}
	for i, latch := range cone.Latches {
		data = appendSymbol(data, 'l', i, latch.Name)
	}
	for i, claim := range claims {
		data = fmt.Appendf(data, "o%d %s\n", i, claim.Name)
	}
	return fmt.Appendf(data, "c\n%s\n", comment)
}

// appendSymbol appends an entry of the symbol table. The index makes the name unique, which some readers require.
func appendSymbol(data []byte, kind byte, index int, name string) []byte {
	return fmt.Appendf(data, "%c%d %s@%[1]c%[2]d\n", kind, index, strings.Join(strings.Fields(name), "_"))
}

// encodeCone returns the header, the latches, the outputs and the gates.
func (s *System) encodeCone(cone *Cone, outputs []Wire) []byte {
	literals := make([]uint64, len(s.gates))
	literals[0] = 1 // in AIGER, the literal 0 is false
	variableCount := uint64(0)
	addVariable := func(w Wire) {
		variableCount++
		literals[w/2] = 2 * variableCount
	}
	getLiteral := func(w Wire) uint64 { return literals[w/2] ^ uint64(w&1) }
	for _, input := range cone.Inputs {
		addVariable(input)
	}
	for _, latch := range cone.Latches {
		addVariable(latch.Current)
	}
	for _, output := range cone.Gates {
		addVariable(output)
	}
	data := fmt.Appendf(nil, "aig %d %d %d %d %d\n", variableCount, len(cone.Inputs), len(cone.Latches), len(outputs), len(cone.Gates))
	for _, latch := range cone.Latches {
		data = fmt.Appendln(data, getLiteral(latch.Next))
	}
	for _, output := range outputs {
		data = fmt.Appendln(data, getLiteral(output))
	}
	for _, output := range cone.Gates {
		a, b := getLiteral(s.gates[output/2].a), getLiteral(s.gates[output/2].b)
		data = binary.AppendUvarint(data, getLiteral(output)-max(a, b))
		data = binary.AppendUvarint(data, max(a, b)-min(a, b))
	}
	return data
}
