package testreport

import (
	"encoding/xml"
	"fmt"
	"strings"

	"toolctl/cmd/internal/screen"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"` // some readers need it; every test that does not pass is a failure
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML, with a suite for each tool.
func (r Report) JUnit() string {
	report := junitReport{junitCounts: junitCounts{Tests: len(r.Entries), Failures: r.failures()}}
	for i, entry := range r.Entries {
		if i == 0 || entry.Tool != r.Entries[i-1].Tool {
			report.Suites = append(report.Suites, junitSuite{Name: entry.Tool})
		}
		suite := &report.Suites[len(report.Suites)-1]
		suite.Cases = append(suite.Cases, entry.junit())
		suite.Tests++
		if !entry.Passed() {
			suite.Failures++
		}
	}
	text, _ := xml.MarshalIndent(report, "", "  ") // it fails only for types that XML cannot hold
	return xml.Header + string(text)
}

// junit escapes control characters as on a terminal, since XML cannot hold most of them.
func (e Entry) junit() junitCase {
	test := junitCase{Class: e.Tool, Name: screen.Line(e.Name), Seconds: fmt.Sprintf("%.3f", e.Took.Seconds()), Output: screen.Line(e.DryRun)}
	if !e.Passed() {
		test.Failure = &junitFailure{screen.Line(e.Problems[0]), screen.Lines(strings.Join(e.details(), "\n"))}
	}
	return test
}
