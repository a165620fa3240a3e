package ranking

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Search says how [Choose] looks for settings. The zero value is ready for use.
type Search struct {
	// Links and Penalty are as in Settings. Those that are 0 are chosen.
	Links   int     `json:"links,omitempty"`
	Penalty float64 `json:"penalty,omitempty"`
}

// Validate reports the first setting that is out of range.
func (s Search) Validate() error { return s.start().Validate() }

func (s Search) start() Settings {
	settings := DefaultSettings()
	settings.Links = cmp.Or(s.Links, settings.Links)
	return settings.withPenalty(cmp.Or(s.Penalty, settings.Penalty))
}

// withPenalty sets what goes with a penalty. In data that needs a heavy one, negative weights are mostly noise.
// A heavy one also draws the scores towards popularity, which a little damping undoes.
func (s Settings) withPenalty(penalty float64) Settings {
	s.Penalty, s.Negative = penalty, penalty < 0.5
	s.Damping = DefaultSettings().Damping
	if s.Negative {
		s.Damping = 0
	}
	return s
}

// Choice is the outcome of a search.
type Choice struct {
	Settings
	// HeldOut is the quality of the top ten on the pairs that the search held out, and Popularity that of the most
	// popular items. They are NaN if the data is too small to hold any out.
	HeldOut, Popularity Quality
}

const (
	// The search uses a sample of the users with about searchedEntries entries. It holds out heldShare of the entries
	// of up to judgedUsers of them, and compares lists of judgedLength, which vary less by chance than lists of ten.
	searchedEntries = 1 << 20
	heldShare       = 0.1
	judgedUsers     = 10_000
	judgedLength    = 20
)

// Choose finds settings for [Fit] on pairs that it holds out. It starts from [DefaultSettings], and takes a step only
// if nDCG rises by more than the standard error of the rise, so that chance does not lead it astray on small data.
func Choose(ctx context.Context, histories *Sparse, search Search, seed uint64, threads int) (Choice, error) {
	start := search.start()
	if err := check(histories, start); err != nil {
		return Choice{}, err
	}
	sampled := min(1, searchedEntries/float64(len(histories.Entries)))
	c := &chooser{ctx: ctx, machine: kernel.NewMachine(threads)}
	c.holdOut(histories, sampled, seed)
	c.best = c.refit(start)
	if search.Penalty == 0 {
		c.choosePenalty()
	}
	// Data that bears a light penalty can also bear more links, if it is small enough for their cost not to matter.
	if search.Links == 0 && c.best.Negative && sampled == 1 {
		more := c.best.Settings
		more.Links *= 3
		c.adopt(c.refit(more))
	}
	c.chooseSlope()
	c.chooseScoring()
	if c.err != nil {
		return Choice{}, c.err
	}
	choice := Choice{Settings: c.best.Settings}
	choice.HeldOut = mean(c.measure(c.best.model, 10))
	choice.Popularity = mean(c.measure(c.best.model.Popularity(), 10))
	if search.Penalty == 0 {
		// All the data needs a lighter penalty than the sample did, and so may need less damping.
		lighter := choice.withPenalty(choice.Penalty * sampled)
		choice.Damping = max(0, choice.Damping+lighter.Damping-choice.withPenalty(choice.Penalty).Damping)
		choice.Penalty = lighter.Penalty
	}
	return choice, c.err
}

// chooser is a search in progress. After an error its steps do nothing.
type chooser struct {
	ctx          context.Context
	machine      *kernel.Machine
	seen, wanted *Sparse
	best         trial
	err          error
}

// trial is a model, and how it did for each judged user.
type trial struct {
	Settings
	fitter  *fitter
	model   *Model
	results []Quality
}

// holdOut splits that share of the users' histories. The gain of a wanted item grows with the user's liking for it.
func (c *chooser) holdOut(histories *Sparse, sampled float64, seed uint64) {
	c.seen, c.wanted = &Sparse{Columns: histories.Columns}, &Sparse{Columns: histories.Columns}
	random := rand.New(rand.NewPCG(seed, 0))
	judged := judgedUsers / (sampled * float64(histories.Rows()))
	var seen, wanted []Entry
	for user := range histories.Rows() {
		if random.Float64() >= sampled {
			continue
		}
		seen, wanted = seen[:0], wanted[:0]
		isJudged := random.Float64() < judged
		for _, e := range histories.Row(user) {
			gain := Scoring{Slope: 0.25}.Strength(e.Value)
			if !isJudged || random.Float64() >= heldShare {
				seen = append(seen, e)
			} else if gain > 0 {
				wanted = append(wanted, Entry{Column: e.Column, Value: gain})
			}
		}
		c.seen.Append(seen)
		c.wanted.Append(wanted)
	}
}

// refit tries settings that need new links.
func (c *chooser) refit(s Settings) trial {
	var f *fitter
	if c.err == nil {
		f, c.err = newFitter(c.ctx, c.machine, c.seen, s)
	}
	return c.solve(f, s)
}

// solve tries settings on links that are there already.
func (c *chooser) solve(f *fitter, s Settings) trial {
	t := trial{Settings: s, fitter: f}
	if c.err == nil {
		t.model, c.err = f.fit(c.ctx, s)
	}
	t.results = c.measure(t.model, judgedLength)
	return t
}

func (c *chooser) measure(m *Model, count int) (results []Quality) {
	if c.err == nil {
		results, c.err = NewRanker(m).measureEach(c.ctx, c.machine, c.seen, c.wanted, count)
	}
	return results
}

// rise is how much higher the nDCG of a trial is than the best so far, in standard errors. It is 0 if that is unknown.
func (c *chooser) rise(t trial) float64 {
	const leastUsers = 10
	if c.err != nil || len(t.results) < leastUsers {
		return 0
	}
	differences := make([]float64, len(t.results))
	for i, result := range t.results {
		differences[i] = result.NDCG - c.best.results[i].NDCG
	}
	mean, deviation := stat.MeanStdDev(differences, nil)
	return mean / (stat.StdErr(deviation, float64(len(differences))) + 1e-12)
}

// adopt makes a trial the best if it is clearly better, and reports whether it was.
func (c *chooser) adopt(t trial) bool {
	better := c.rise(t) > 1
	if better {
		c.best = t
	}
	return better
}

// choosePenalty lightens the penalty for as long as that helps, and otherwise makes it heavier.
func (c *chooser) choosePenalty() {
	const factor, mostSteps = 4, 5
	for _, step := range []float64{1.0 / factor, factor} {
		steps := 0
		for steps < mostSteps && c.adopt(c.solve(c.best.fitter, c.best.withPenalty(c.best.Penalty*step))) {
			steps++
		}
		if steps > 0 {
			return
		}
	}
}

// chooseSlope leans on the ratings where the choices say little, as when users are asked about items at random.
// Where they say so much that a light penalty won, it tries without the ratings.
func (c *chooser) chooseSlope() {
	if c.err != nil || !slices.ContainsFunc(c.seen.Entries, func(e Entry) bool { return e.Value > 0 }) {
		return
	}
	const clearLead = 1.3
	popularity := mean(c.measure(c.best.model.Popularity(), judgedLength))
	other := c.best.Settings
	switch {
	case mean(c.best.results).NDCG < clearLead*popularity.NDCG:
		other.Slope = 1
	case c.best.Negative:
		other.Slope = 0
	default:
		return
	}
	c.adopt(c.refit(other))
}

// chooseScoring weighs popularity. Its last choice is popularity alone, in effect, so the model does not lose to that.
func (c *chooser) chooseScoring() {
	if c.err != nil {
		return
	}
	first := c.best
	for _, option := range []Scoring{
		{Damping: first.Damping + 0.1, Prior: leastPrior}, {Prior: 0.1}, {Prior: 100},
	} {
		t := first
		t.Damping, t.Prior = option.Damping, option.Prior
		t.model = &Model{Weights: first.model.Weights, Shares: first.model.Shares, Scoring: t.Scoring}
		t.results = c.measure(t.model, judgedLength)
		c.adopt(t)
	}
}
