package lines

import "slices"

// Index finds lines by keys that follow from their text alone. It keeps up with
// the edits of its file.
type Index struct {
	keys    func(text string, add func(key string))
	buckets map[string]*bucket
}

// bucket is tidied when it is read, so that removing many equal lines is linear.
type bucket struct {
	postings []posting
	untidy   bool
}

type posting struct {
	line     *Line
	revision uint32
}

// Index builds an index. The function calls add for each key of a line's text.
func (f *File) Index(keys func(text string, add func(key string))) *Index {
	index := &Index{keys: keys, buckets: map[string]*bucket{}}
	for line := range f.All() {
		index.add(line)
	}
	f.indexes = append(f.indexes, index)
	return index
}

// Lines gives the lines that have the key, in file order, in a slice of its own.
func (x *Index) Lines(key string) []*Line {
	var found []*Line
	for _, p := range x.postings(key) {
		found = append(found, p.line)
	}
	return found
}

// First gives the first line that has the key, or nil.
func (x *Index) First(key string) *Line {
	if postings := x.postings(key); len(postings) > 0 {
		return postings[0].line
	}
	return nil
}

// Estimate gives an upper bound of the number of lines that have the key.
func (x *Index) Estimate(key string) int {
	if b := x.buckets[key]; b != nil {
		return len(b.postings)
	}
	return 0
}

func (x *Index) postings(key string) []posting {
	b := x.buckets[key]
	if b == nil {
		return nil
	}
	if b.untidy {
		b.postings = slices.DeleteFunc(b.postings, func(p posting) bool { return p.revision != p.line.revision })
		slices.SortFunc(b.postings, func(p, q posting) int { return p.line.Compare(q.line) })
		b.untidy = false
	}
	return b.postings
}

func (x *Index) add(line *Line) {
	p := posting{line, line.revision}
	x.keys(line.text, func(key string) {
		b := x.buckets[key]
		if b == nil {
			b = &bucket{}
			x.buckets[key] = b
		}
		if n := len(b.postings); n > 0 {
			if b.postings[n-1] == p {
				return
			}
			b.untidy = b.untidy || line.Before(b.postings[n-1].line)
		}
		b.postings = append(b.postings, p)
	})
}

func (x *Index) invalidate(line *Line) {
	x.keys(line.text, func(key string) { x.buckets[key].untidy = true })
}
