package facts

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/bridle/bridle/internal/lang/core"
)

// newRandomList returns a list of up to ten integers and booleans, and a slice of structs with those fields, often in the same order.
func newRandomList(random *rand.Rand) (*Fact, reflect.Value) {
	list, fields := &Fact{}, []reflect.StructField{}
	isBoolean := false
	for i := range 1 + random.IntN(10) {
		isBoolean = isBoolean != (random.IntN(4) == 0)
		declared, goType := &Field{Name: fmt.Sprint("F", i), Slot: i, Type: core.Type{Kind: core.Number, Min: -int64(i), Max: 40 + int64(i)}}, reflect.TypeFor[int64]()
		if isBoolean {
			declared.Type, goType = core.Type{Kind: core.Bool, Max: 1}, reflect.TypeFor[bool]()
		}
		list.Fields, fields = append(list.Fields, declared), append(fields, reflect.StructField{Name: declared.Name, Type: goType})
	}
	if random.IntN(2) == 0 {
		i, j := random.IntN(len(fields)), random.IntN(len(fields))
		fields[i], fields[j] = fields[j], fields[i]
	}
	rowCount := 1 + random.IntN(6)
	objects := reflect.MakeSlice(reflect.SliceOf(reflect.StructOf(fields)), rowCount, rowCount)
	for row := range rowCount {
		for _, declared := range list.Fields {
			if value := objects.Index(row).FieldByName(declared.Name); value.CanInt() {
				value.SetInt(declared.Type.Min - 1 + random.Int64N(declared.Type.Max-declared.Type.Min+3))
			} else {
				value.SetBool(random.IntN(2) == 0)
			}
		}
	}
	return list, objects
}

func TestTheCopyKernelAgreesWithThePortableLoops(t *testing.T) {
	const trialCount = 2000
	random, validCount := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range trialCount {
		list, objects := newRandomList(random)
		copier, err := newListCopier(list, objects.Type(), 0)
		if err != nil {
			t.Fatal(err)
		}
		// The four slots after the last object must keep their value.
		expected := slices.Repeat([]int64{-99}, objects.Len()*len(list.Fields)+4)
		actual := slices.Clone(expected)
		isValid := copier.copyColumns(unsafe.Pointer(&expected[0]), objects.UnsafePointer(), objects.Len())
		isCopied := copier.copyRuns(unsafe.Pointer(&actual[0]), objects.UnsafePointer(), objects.Len())
		if isCopied != (isValid && hasCopyKernel) || isCopied && !slices.Equal(actual, expected) {
			t.Fatalf("trial %d, on %+v: the kernel gives %v and %v, expected %v and %v", trial, objects, isCopied, actual, isValid, expected)
		}
		validCount += int(core.Truth(isValid))
	}
	if validCount < trialCount/4 || validCount > trialCount*9/10 {
		t.Errorf("%d of %d lists are in range, so one of the two results is hardly tested", validCount, trialCount)
	}
}

func TestTheQuadKernelAgreesWithThePortableLoops(t *testing.T) {
	random, quadCount := rand.New(rand.NewPCG(3, 4)), 0
	for trial := range 2000 {
		list, objects := newRandomList(random)
		var copier scalarCopier
		for _, declared := range list.Fields {
			field, _ := findStructField(objects.Type().Elem(), declared.Name)
			reader, _ := newFieldReader(declared, field)
			copier.add(reader)
		}
		quadCount += len(copier.integerQuads) + len(copier.booleanQuads)
		expected := slices.Repeat([]int64{-99}, len(list.Fields)+4)
		actual := slices.Clone(expected)
		isValid := copier.copyQuadsPortable(unsafe.Pointer(&expected[0]), objects.UnsafePointer())
		if copier.copyQuads(unsafe.Pointer(&actual[0]), objects.UnsafePointer()) != isValid || !slices.Equal(actual, expected) {
			t.Fatalf("trial %d, on %+v: the kernel gives %v, expected %v and %v", trial, objects, actual, isValid, expected)
		}
	}
	if quadCount < 200 {
		t.Errorf("the structs have only %d runs of four fields", quadCount)
	}
}
