// Command bench times our default settings beside the fastest peer, and prints the tables in docs/performance.md.
// Run it in a checkout, on an idle machine:
//
//	go run ./bench
//
// It installs the peers from conda-forge with micromamba, unless -python names a Python that has them.
// A job is an entry in jobs.go or commands.go, and a function with @job in one of the Python files.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/internal/mnist"
	"github.com/deepbelief/deepbelief/ops"
)

type options struct {
	python, dbnrun, jobs, precision, profile string
	rows, repeats                            int
	alone, list                              bool
}

func main() {
	var o options
	flag.StringVar(&o.python, "python", "", "a Python with torch, scikit-learn, pandas and pyarrow")
	flag.StringVar(&o.dbnrun, "dbnrun", "", "the command to time (default: built from this checkout)")
	flag.StringVar(&o.jobs, "jobs", headline, "a regular expression that chooses jobs by name; . is all")
	flag.StringVar(&o.precision, "precision", string(ops.Fastest), "the precision of our training")
	flag.IntVar(&o.rows, "rows", 60000, "the number of MNIST's images to use; other jobs shrink in proportion")
	flag.IntVar(&o.repeats, "repeats", 3, "runs of each job; the best counts")
	flag.BoolVar(&o.alone, "alone", false, "time no peers")
	flag.BoolVar(&o.list, "list", false, "print the names of the chosen jobs, and run none")
	flag.StringVar(&o.profile, "cpuprofile", "", "a file for a CPU profile of the library calls")
	flag.Parse()
	if err := o.run(); err != nil {
		log.Fatal(err)
	}
}

func (o options) run() error {
	if o.rows < 1000 || o.rows > 60000 || o.repeats < 1 {
		return errors.New("-rows must be from 1000 to 60000, and -repeats at least 1")
	}
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return errors.WithStack(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	chosen, err := o.choose(scratch)
	if err != nil {
		return err
	}
	if o.list {
		for _, c := range chosen {
			fmt.Println(c.name)
		}
		return nil
	}
	return o.measure(chosen, scratch)
}

// choose lists the contests whose names match -jobs.
func (o options) choose(scratch string) ([]contest, error) {
	pattern, err := regexp.Compile(o.jobs)
	if err != nil {
		return nil, errors.Wrap(err, "-jobs")
	}
	var all []contest
	for _, j := range jobs {
		all = append(all, contest{job: j})
	}
	all = append(all, folder{"small", filepath.Join(scratch, "small"), 300}.contests()...)
	all = append(all, folder{"large", filepath.Join(scratch, "large"), max(600, o.rows/3)}.contests()...)
	chosen := slices.DeleteFunc(all, func(c contest) bool { return !pattern.MatchString(c.name) })
	if len(chosen) == 0 {
		return nil, errors.Errorf("no job matches %q; -jobs . -list names them all", o.jobs)
	}
	return chosen, nil
}

func (o options) measure(chosen []contest, scratch string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return errors.WithStack(err)
	}
	cache = filepath.Join(cache, "deepbelief")
	dir, err := mnist.Fetch(context.Background(), cache)
	if err != nil {
		return err
	}
	judge := referee{repeats: o.repeats}
	judge.inputs, err = loadInputs(dir, o.rows, ops.Precision(o.precision))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(chosen, func(c contest) bool { return c.line != "" }) {
		judge.dbnrun, err = findCommand(o.dbnrun, scratch)
		if err != nil {
			return err
		}
	}
	if !o.alone {
		judge.rivals, err = startPeers(o.python, cache, scratch, dir, o.rows)
		if err != nil {
			return err
		}
		defer judge.rivals.stop()
	}
	if o.profile != "" {
		stop, err := startProfile(o.profile)
		if err != nil {
			return err
		}
		defer stop()
	}
	results, err := judge.holdAll(chosen)
	fmt.Printf("Kernel %s, precision %s, %d threads, %d rows. Seconds, best of %d.\n\n",
		kernel.Active().Name(), o.precision, runtime.GOMAXPROCS(0), o.rows, o.repeats)
	printTable(results)
	return err
}

func startProfile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	stop = func() {
		pprof.StopCPUProfile()
		if err := file.Close(); err != nil {
			log.Print(err)
		}
	}
	return stop, errors.WithStack(pprof.StartCPUProfile(file))
}
