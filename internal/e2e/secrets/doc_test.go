// Package secrets tests encrypted data against age, ssh-keygen and ansible-vault,
// and logging in by password against sshd.
package secrets
