package query

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// PrepareRuns returns one run of a procedure for each of rows, each with sharedInputs. If directory is not empty, it is
// created, and each run has a log there that is named after its row, so the same rows resume the same runs.
func PrepareRuns(p *procedure.Procedure, rows []Row, sharedInputs map[string]json.RawMessage, directory string) ([]procedure.Start, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	if err := p.ValidateInputNames(slices.AppendSeq(slices.Clone(rows[0].Columns), maps.Keys(sharedInputs))); err != nil {
		return nil, err
	}
	kinds, inputsByNormalizedName := map[string]core.Kind{}, map[string]string{}
	for _, input := range p.Program().Role(procedurelang.RoleInput) {
		kinds[input.Name], inputsByNormalizedName[querylang.NormalizeColumnName(input.Name)] = input.Type.Kind, input.Name
	}
	// Normalised names keep the log names stable if the header's letter case changes.
	normalizeName := func(name string) string {
		return cmp.Or(inputsByNormalizedName[querylang.NormalizeColumnName(name)], querylang.NormalizeColumnName(name))
	}
	shared, names := map[string]any{}, []string{}
	for name, value := range sharedInputs {
		shared[normalizeName(name)] = value
	}
	for _, column := range rows[0].Columns {
		names = append(names, normalizeName(column))
	}
	starts, seen := make([]procedure.Start, len(rows)), map[string]int{}
	for n, r := range rows {
		inputs, err := r.toInputs(names, kinds)
		if err == nil {
			maps.Copy(inputs, shared)
			starts[n].Inputs, err = json.Marshal(inputs)
		}
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", n+1, err)
		}
		if text := string(starts[n].Inputs); directory != "" {
			seen[text]++
			sum := sha256.Sum256(fmt.Append(nil, text, seen[text]))
			starts[n].Log = filepath.Join(directory, fmt.Sprintf("%s-%x.log", p.Name(), sum[:8]))
		}
	}
	if directory == "" {
		return starts, nil
	}
	return starts, os.MkdirAll(directory, 0o777)
}

// toInputs parses each cell as the type of its input, so "Yes" stays a text and "1.200" follows the column's format.
func (r Row) toInputs(names []string, kinds map[string]core.Kind) (map[string]any, error) {
	inputs := map[string]any{}
	for i, name := range names {
		kind, cell := kinds[name], r.rawCells[i]
		if _, isDuplicate := inputs[name]; isDuplicate && kind != core.Invalid {
			return nil, fmt.Errorf("two columns give the input %s: remove one", r.Columns[i])
		}
		inputs[name] = r.Values[i]
		switch {
		case cell == "":
		case kind == core.Text, kind == core.Member, isNaN(cell):
			inputs[name] = cell
		case kind == core.Number, kind == core.Date:
			if _, err := r.formats[i].parseValue(kind, cell); isAmbiguous(err) {
				return nil, fmt.Errorf("%s is %.80q, which %w", r.Columns[i], cell, err)
			}
			inputs[name] = r.formats[i].formatCell(kind, cell)
		default:
			inputs[name] = r.formats[i].formatCell(r.formats[i].inputKind, cell)
		}
	}
	return inputs, nil
}
