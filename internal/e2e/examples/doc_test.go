// Package examples holds only tests. They apply the sites in the project's
// examples directory to throw-away hosts, with the commands that their READMEs give.
package examples
