package console

import (
	"slices"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/policy"
)

// Waiting is the calls that wait for the owner.
func (v *visit) Waiting() []control.Approval { return control.Waiting(v.Gateways) }

type approvalsView struct {
	*visit
	// Ruled are the servers that have standing answers.
	Ruled []*config.Entry
}

func approvalsPage(v *visit) (approvalsView, error) {
	v.Title, v.Section = "Approvals", "approvals"
	ruled := slices.DeleteFunc(v.Config.Enabled(), func(e *config.Entry) bool { return len(e.Policy.Allow) == 0 })
	return approvalsView{v, ruled}, nil
}

func answer(v *visit) (reply, error) {
	done, given := reply{Notice: "The call was allowed."}, policy.Answer(v.FormValue("answer"))
	if given == policy.Deny {
		done.Notice = "The call was not run."
	}
	for _, call := range v.Waiting() {
		if call.ID == v.FormValue("id") {
			return done, call.Answer(v.Context(), given)
		}
	}
	return done, policy.ErrNotWaiting
}
