package inventory

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func storeWith(t *testing.T, files map[string]string) *Inventory {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o640); err != nil {
			t.Fatal(err)
		}
	}
	store, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	store := storeWith(t, map[string]string{"web": "\ufeffb \r\n\r\n a\r\nb", "db": "", "web~": "", ".gitkeep": "", ".format": "1\n"})
	got, err := store.Hosts()
	if want := []Host{{Name: "db"}, {Name: "web", Tags: []string{"a", "b"}}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTagsPreferTheExactName(t *testing.T) {
	store := storeWith(t, map[string]string{"web": "plain", "web:2222": "other", "localhost": "remote"})
	if err := os.Mkdir(filepath.Join(store.dir, "db"), 0o700); err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]string{"web": "plain", "admin@web:22": "plain", "web:2222": "other", "db": "", "@local": ""} {
		if got, err := store.Tags(host); err != nil || strings.Join(got, ",") != want {
			t.Errorf("%s: got %v, %v", host, got, err)
		}
	}
}

func TestNamesCannotLeaveTheStore(t *testing.T) {
	store := storeWith(t, nil)
	for _, name := range []string{"../x", "/x", "a/b", "..", ".", ".format", "", "-n", "../u@h", "a\nb"} {
		_, tagErr := store.AddTags([]string{name}, []string{"t"})
		if store.AddHosts([]string{"fine", name}) == nil || store.DeleteHosts([]string{name}) == nil || tagErr == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if hosts, _ := store.Hosts(); len(hosts) > 0 {
		t.Errorf("a refused call added %v", hosts)
	}
}

func TestConcurrentEditsAllLastAndKeepLinkAndMode(t *testing.T) {
	store := storeWith(t, map[string]string{"role": ""})
	if err := os.Symlink("role", filepath.Join(store.dir, "web")); err != nil {
		t.Fatal(err)
	}
	var editors sync.WaitGroup
	for i := range 20 {
		editors.Go(func() {
			if _, err := store.AddTags([]string{"web"}, []string{fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	tags, tagsErr := store.Tags("role")
	info, statErr := os.Stat(filepath.Join(store.dir, "role"))
	entries, listErr := os.ReadDir(store.dir)
	if err := errors.Join(tagsErr, statErr, listErr); err != nil || len(tags) != 20 || info.Mode().Perm()&0o640 != info.Mode().Perm() || len(entries) != 2 {
		t.Errorf("got %v, %v, %v, %v", tags, info, entries, err)
	}
}

func TestReadList(t *testing.T) {
	got, err := ReadList("f", strings.NewReader("\ufeffa#x\r\n\r\n # y\r\n\tb  # z\r\nc"))
	if want := []Line{{"a", "f:1"}, {"b", "f:4"}, {"c", "f:5"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := ReadList("f", strings.NewReader("\xff\xfea\x00\r\x00\n\x00")); err != nil || !reflect.DeepEqual(got, []Line{{"a", "f:1"}}) {
		t.Errorf("UTF-16 gives %v, %v", got, err)
	}
	for content, want := range map[string]string{"a\x00b\x00": "UTF-8", strings.Repeat("a", maxListSize+1): "too large"} {
		if _, err := ReadList("f", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func checkList(t *testing.T, text string) {
	t.Helper()
	lines, _ := ReadList("f", strings.NewReader(text))
	for _, line := range lines {
		if line.Text == "" || line.Text != strings.TrimSpace(line.Text) || strings.ContainsAny(line.Text, "#\r\n") || !strings.Contains(text, line.Text) {
			t.Fatalf("%q gave %q", text, line.Text)
		}
	}
}

func TestRandomLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := make([]byte, random.IntN(12))
		for i := range text {
			text[i] = "ab #\t\r\n"[random.IntN(7)]
		}
		checkList(t, string(text))
	}
}

func FuzzReadList(f *testing.F) {
	f.Add("a # b\r\n")
	f.Fuzz(checkList)
}
