package hiera

import (
	"cdist/conf/secrets"
	"cdist/internal/value"
)

// decrypt opens one value. Without a way to do so, the ciphertext stands for it.
func (r *resolver) decrypt(ciphertext string) (string, error) {
	if r.keys == nil {
		return ciphertext, nil
	}
	text, err := r.keys.Value(ciphertext)
	if err == nil {
		r.reveal(value.String(text))
	}
	return text, err
}

// decryptCompared decrypts what a merge compares: the items of lists. The rest
// waits until it is known to be a part of the answer.
func (r *resolver) decryptCompared(v value.Value, key string, merge Merge) (value.Value, error) {
	switch merge.Strategy {
	case Unique:
		return secrets.Reveal(v, []string{key}, r.decrypt)
	case Deep:
		return secrets.RevealLists(v, []string{key}, r.decrypt)
	}
	return v, nil
}

// contentOf returns the map of a source's file. One that is encrypted whole is
// opened when the first key is sought in it; without keys it is empty.
func (r *resolver) contentOf(s *source) (value.Value, error) {
	if !s.data.IsCiphertext() || r.keys == nil {
		return s.data, nil
	}
	file := dataFile{s.location, s.level.backend.Text()}
	if data, ok := r.store.decrypted.get(file); ok {
		return data, nil
	}
	text, err := r.keys.File([]byte(s.data.Text()))
	if err != nil {
		return value.Value{}, s.data.Position().Errorf("cannot decrypt the file, which may hold %q: %w", r.chain[len(r.chain)-1], err)
	}
	data, err := file.parse([]byte(text))
	if err == nil {
		r.store.decrypted.put(file, data)
	}
	return data, err
}
