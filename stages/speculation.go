package stages

// isSpeculative reports whether only speculative expansions declare the object.
func (r *run) isSpeculative(n *node) bool {
	if !r.speculated {
		return false
	}
	seen := map[*node]bool{}
	var certain func(*node) bool
	certain = func(n *node) bool {
		seen[n] = true
		for declarer := range n.declarers {
			if d := r.nodeOf(declarer); d == nil || !seen[d] && d.timing != speculative && certain(d) {
				return true
			}
		}
		return false
	}
	return !certain(n)
}

// abandonSpeculation takes back all speculative expansions, since an error may
// be theirs. It reports whether there were any.
func (r *run) abandonSpeculation() (bool, error) {
	abandoned := false
	for _, n := range r.inDeclarationOrder() {
		if n.speculatedRound = r.round; n.timing == speculative && r.nodes[n.Name] == n {
			abandoned = true
			if err := r.revoke(n); err != nil {
				return false, err
			}
		}
	}
	return abandoned, nil
}

// speculate has the remaining objects expanded from their current findings, and
// reports whether that is new in this round.
func (r *run) speculate() bool {
	if r.speculating {
		return false
	}
	r.speculating, r.speculated, r.mayExpand, r.wanted = true, true, true, true
	return true
}
