package filetypes

import "cdist/internal/testhost"

func acl(s *site) {
	testhost.Need(s.T, "getfacl", "setfacl")
	s.Sh(`mkdir "a b"; : >"a b/f"; setfacl -m u:daemon:r,d:u:daemon:r "a b"`)
	const call = `__acl "$T/a b" --entry user:guest:rwX --entry mask::r-x --entry other::r-x --default --recursive`
	s.convergesWith(call, "__acl$T/a b:added 'user:guest:rwx'", "__acl$T/a b:added 'default:user:guest:rwx'")
	s.PrintsWords(`getfacl -cEa "a b"`, "user::rwx user:daemon:r-- user:guest:rwx group::r-x mask::r-x other::r-x")
	s.PrintsWords(`getfacl -cE "a b/f" | grep guest`, "user:guest:rw-")

	s.convergesWith(call+" --remove", "__acl$T/a b:removed 'user:daemon'", "__acl$T/a b:removed 'default:user:daemon'")
	s.PrintsWords(`getfacl -cEd "a b"`, "user::rwx user:guest:rwx group::r-x mask::r-x other::r-x")

	s.Converge(`__acl "$T/a b" --source - --remove --recursive </dev/null`)
	s.PrintsWords(`getfacl -R "a b" | grep -c guest || :`, "0")
}

func aclInput(s *site) {
	testhost.Need(s.T, "getfacl", "setfacl")
	s.Sh(": >f")
	s.inWWW(`printf '\357\273\277u:1:rw\r\n\r\n# note\r  g:daemon:5 #effective:r--\r\no::-,user::rwx' >entries`)
	s.Converge(`__acl "$T/f" --source "$WWW/entries" --remove`)
	s.PrintsWords("getfacl -cE f", "user::rwx user:daemon:rw- group::r-- group:daemon:r-x mask::rwx other::---")
	s.Check(`__acl "$T/f" --entry user:daemon:rwX --default`).Exits(0)

	s.refuses(`printf 'u:guest:r\nuser:guest\n' | __acl "$T/f" --source -`, "stdin:2: not an ACL entry")
	s.refuses(`__acl "$T/f" --entry default:user:guest:r`, "only a directory has default entries")
	s.refuses(`__acl "$T/f" --entry other::r --entry user:nosuchuser:r`, "check that the users and groups exist")
	s.refuses(`__acl "$T/nothing" --entry user:guest:r`, "does not exist")
	s.refuses(`__acl "$T/f"`, "give --entry or --source")
}

func aclWithMode(s *site) {
	testhost.Need(s.T, "getfacl", "setfacl")
	s.Sh("setfacl -m d:u:daemon:r .")
	s.Converge(`__acl "$T/d" --directory root:daemon:2750 --entry user:guest:rwX --remove
		__acl "$T/f" --file guest:root:640 --entry group:daemon:rw-`)
	s.PrintsWords("getfacl -cE d | grep -e guest -e daemon -e mask", "user:guest:rwx mask::r-x")
	s.hasMode("d", "drwxr-s---")
	s.hasMode("f", "-rw-r-----")
}
