package query

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// At most batchCount batches of rows are in memory.
const (
	batchCount = 4
	batchSlots = 1024
)

type batch struct {
	slots    []core.Datum
	rowCount int
}

// streamRows decodes rows while a second goroutine feeds them to both pipelines. Decoding must stay on the goroutine that
// opened the table, since iter.Pull cannot switch away from one that is locked to its thread.
func (j *execution) streamRows(sample []row, primary, reference *pipeline) (rows int64, err error) {
	consumeRows := func(rows int, getRow func(int) row) {
		for _, p := range []*pipeline{primary, reference} {
			for i := 0; i < rows && primary.err == nil; i++ {
				p.consume(getRow(i))
			}
		}
	}
	consumeRows(len(sample), func(i int) row { return sample[i] })
	rows, width := int64(len(sample)), j.query.Slots
	emptyBatches, filledBatches := make(chan batch, batchCount), make(chan batch, batchCount)
	for range batchCount {
		emptyBatches <- batch{slots: make([]core.Datum, max(4*width, batchSlots))}
	}
	var isRefused atomic.Bool
	var worker sync.WaitGroup
	worker.Go(func() {
		for b := range filledBatches {
			consumeRows(b.rowCount, func(i int) row { return b.slots[i*width:][:width] })
			isRefused.Store(primary.err != nil)
			emptyBatches <- b
		}
	})
	for cells := j.listCells(0); err == nil && !isRefused.Load(); {
		b := <-emptyBatches
		b.rowCount, err = j.sources[0].decodeBatch(b.slots, width, cells)
		rows += int64(b.rowCount)
		filledBatches <- b
	}
	close(filledBatches)
	worker.Wait()
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if primary.err == nil {
		primary.flush()
		reference.flush()
	}
	return rows, primary.err
}

func (s *source) decodeBatch(slots []core.Datum, width int, cells []*querylang.Cell) (rows int, err error) {
	for capacity := len(slots) / max(width, 1); rows < capacity; rows++ {
		if err := s.decodeNextRow(slots[rows*width:][:width], cells); err != nil {
			return rows, err
		}
	}
	return rows, nil
}
