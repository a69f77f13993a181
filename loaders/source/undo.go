package source

// UndoResult says what an undo did, or would have done but for its conflicts.
type UndoResult struct {
	Counts ChangeCounts // the rows that it put back
	// Conflicts says, in a sentence each, what stands in the way of the first few of the rows that InConflict counts.
	Conflicts  []string
	InConflict int
	// NotRestored names, as table.field, what a trigger would not let it restore.
	NotRestored []string
	// Kept counts the rows that triggers inserted, in the runs or in the undo, and that stay.
	Kept int64
}
