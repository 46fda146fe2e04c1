package goals

// AppendRefusalIDs appends a number for each refusal that AppendRefusals would add:
// firstID plus the index of a list, or plus the number of facts and the index of a goal.
func (a Admissible) AppendRefusalIDs(ids []int, firstID int) []int {
	for _, list := range a.rules.keyedLists {
		if list.sharedKeys.FindFirst(a.Frame) >= 0 {
			ids = append(ids, firstID+list.Index)
		}
	}
	if blocker := a.findBlocker(); blocker != nil {
		ids = append(ids, firstID+len(a.rules.program.Facts)+blocker.Index)
	}
	return ids
}
