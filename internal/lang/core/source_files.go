package core

// SourceFile is the name of a file, and the offset of its text in a Source.
type SourceFile struct {
	Name  string
	Start int
}

// AppendParent adds the text of a policy that s extends, and returns its offset.
func (s *Source) AppendParent(parent Source) int {
	start := len(s.Text) + 1
	s.Text += "\n" + parent.Text
	s.Parents = append(s.Parents, SourceFile{parent.File, start})
	return start
}

// FindFileIndex returns the index, in ListFiles, of the file that holds span.
func (s *Source) FindFileIndex(span Span) (index int) {
	for index < len(s.Parents) && s.Parents[index].Start <= span.Start {
		index++
	}
	return index
}

// GetFileName returns the name of the file that holds span.
func (s *Source) GetFileName(span Span) string { return s.FindFile(span).Name }

// FindFile returns the file that holds span.
func (s *Source) FindFile(span Span) SourceFile {
	if index := s.FindFileIndex(span); index > 0 {
		return s.Parents[index-1]
	}
	return SourceFile{Name: s.File}
}

// ListFiles returns the source's own file, then those that it extends.
func (s *Source) ListFiles() []Source {
	files, name, start := make([]Source, 0, 1+len(s.Parents)), s.File, 0
	for _, parent := range s.Parents {
		files = append(files, Source{File: name, Text: s.Text[start : parent.Start-1]})
		name, start = parent.Name, parent.Start
	}
	return append(files, Source{File: name, Text: s.Text[start:]})
}
