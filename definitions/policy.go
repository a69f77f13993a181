package definitions

// Policy limits the writes that are made with no plan.
type Policy struct {
	MaxRows       *int64 // for a whole run; nil for no limit
	RequireUndo   bool
	RequireReason bool
}

// unlimited lets an environment lift the top-level max_rows.
const unlimited = "unlimited"

// policy lays the keys that it has over another, so that an environment which adds one rule does not drop the rest.
func (s section) policy(policy Policy) Policy {
	own := s.section(s.values["policy"], "'policy'", []string{"max_rows", "require_undo", "require_reason"})
	if own.text("max_rows") == unlimited {
		policy.MaxRows = nil
	} else if own.has("max_rows") {
		policy.MaxRows = new(int64(own.natural(own.values["max_rows"], "'max_rows'")))
	}
	policy.RequireUndo, policy.RequireReason = own.flag("require_undo", policy.RequireUndo), own.flag("require_reason", policy.RequireReason)
	return policy
}
