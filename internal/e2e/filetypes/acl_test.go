package filetypes

import "cdist/internal/testhost"

func acl(s *scene) {
	testhost.Need(s, "getfacl", "setfacl")
	s.there(`mkdir "a b"; : >"a b/f"; setfacl -m u:daemon:r,d:u:daemon:r "a b"`)
	const call = `__acl "$T/a b" --entry user:guest:rwX --entry mask::r-x --entry other::r-x --default --recursive`
	s.says(call, "__acl$T/a b:added 'user:guest:rwx'", "__acl$T/a b:added 'default:user:guest:rwx'")
	s.shows(`getfacl -cEa "a b"`, "user::rwx user:daemon:r-- user:guest:rwx group::r-x mask::r-x other::r-x")
	s.shows(`getfacl -cE "a b/f" | grep guest`, "user:guest:rw-")

	s.says(call+" --remove", "__acl$T/a b:removed 'user:daemon'", "__acl$T/a b:removed 'default:user:daemon'")
	s.shows(`getfacl -cEd "a b"`, "user::rwx user:guest:rwx group::r-x mask::r-x other::r-x")

	s.settles(`__acl "$T/a b" --source - --remove --recursive </dev/null`)
	s.shows(`getfacl -R "a b" | grep -c guest || :`, "0")
}

func aclInput(s *scene) {
	testhost.Need(s, "getfacl", "setfacl")
	s.there(": >f")
	s.here(`printf '\357\273\277u:1:rw\r\n\r\n# note\r  g:daemon:5 #effective:r--\r\no::-,user::rwx' >entries`)
	s.settles(`__acl "$T/f" --source "$WWW/entries" --remove`)
	s.shows("getfacl -cE f", "user::rwx user:daemon:rw- group::r-- group:daemon:r-x mask::rwx other::---")
	s.exits(0, `__acl "$T/f" --entry user:daemon:rwX --default`, "--check")

	s.refuses(`printf 'u:guest:r\nuser:guest\n' | __acl "$T/f" --source -`, "stdin:2: not an ACL entry")
	s.refuses(`__acl "$T/f" --entry default:user:guest:r`, "only a directory has default entries")
	s.refuses(`__acl "$T/f" --entry other::r --entry user:nosuchuser:r`, "check that the users and groups exist")
	s.refuses(`__acl "$T/nothing" --entry user:guest:r`, "does not exist")
	s.refuses(`__acl "$T/f"`, "give --entry or --source")
}

func aclWithMode(s *scene) {
	testhost.Need(s, "getfacl", "setfacl")
	s.there("setfacl -m d:u:daemon:r .")
	s.settles(`__acl "$T/d" --directory root:daemon:2750 --entry user:guest:rwX --remove
		__acl "$T/f" --file guest:root:640 --entry group:daemon:rw-`)
	s.shows("getfacl -cE d | grep -e guest -e daemon -e mask", "user:guest:rwx mask::r-x")
	s.hasMode("d", "drwxr-s---")
	s.hasMode("f", "-rw-r-----")
}
