package console

import (
	"errors"
	"slices"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/policy"
)

// waiting returns every gateway's questions, the most urgent first.
func waiting(gateways []control.Running) (questions []policy.Question) {
	for _, g := range gateways {
		questions = append(questions, g.Approvals...)
	}
	slices.SortStableFunc(questions, func(a, b policy.Question) int { return a.Deadline.Compare(b.Deadline) })
	return questions
}

// Waiting is the calls that wait for the owner.
func (v *visit) Waiting() []policy.Question { return waiting(v.Gateways) }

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
	id, given := v.FormValue("id"), policy.Answer(v.FormValue("answer"))
	err := v.tell(func(g control.Client) error { return g.Answer(v.Context(), id, given) })
	if errors.Is(err, control.ErrNotThere) {
		err = policy.ErrNotWaiting
	}
	if given == policy.Deny {
		return reply{Notice: "The call was not run."}, err
	}
	return reply{Notice: "The call was allowed."}, err
}
