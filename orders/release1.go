package orders

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
)

// release1Migration replaces the fingerprints in saved orders of format version 1.
type release1Migration struct {
	book    *Book
	program *core.Program // the book's source, checked with the semantics of release 1; nil until first use
}

// migrateFingerprints sets the fingerprint of each ban in saved to that of the ban in s with the same release 1 fingerprint.
func (m *release1Migration) migrateFingerprints(saved Saved, s Standing) Saved {
	if !slices.ContainsFunc(saved.Forbids, func(ban SavedBan) bool { return ban.Release1Fingerprint != 0 }) {
		return saved
	}
	if m.program == nil {
		m.program, _ = policylang.CheckRelease1(m.book.program.Source)
	}
	if m.program == nil {
		return saved // release 1 could not have loaded this source, so no fingerprint matches
	}
	saved.Forbids = slices.Clone(saved.Forbids)
	for _, orderInstance := range s.instances {
		order := m.program.Orders[slices.Index(m.book.program.Orders, orderInstance.order)]
		for i, ban := range order.Forbids {
			fingerprint := policylang.FingerprintRelease1(m.program, ban.When, orderInstance.formatHoles(order, core.Type.Format))
			for j := range saved.Forbids {
				if saved.Forbids[j].Release1Fingerprint == fingerprint {
					saved.Forbids[j].Fingerprint = m.book.fingerprintBan(orderInstance.order.Forbids[i], orderInstance)
				}
			}
		}
	}
	return saved
}
