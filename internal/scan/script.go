package scan

import (
	"regexp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/shell"
)

// scriptWait is one wait in a script: a loop that polls, a command that waits by itself, or a sleep.
type scriptWait struct {
	// first is the command at which it starts.
	first *shell.Command
	loop  *shell.Loop
}

var (
	waitsByItself = pattern(`^(kubectl|oc) (.* )?(wait|rollout status|delete .*--(wait(=true)?|timeout\S*))( |$)|^(gcloud|aws|az|bq) (.* )?wait(-until)?( |$)|^cloud-init status .*--wait|` +
		`^curl .*--retry\b|^(wait-for-it|wait-for|cmctl check api|dockerize .*-wait)`)
	// onlyReads matches the commands that change nothing, in any form.
	onlyReads = pattern(`^(echo|printf|sleep|Start-Sleep|test|true|false|:|set|exit|return|break|continue|shift|date|seq|expr|grep|egrep|jq|head|tail|wc|tr|cut|` +
		`sort|awk|cat|cd|pwd|dirname|basename|which|command -v|type|nc|dig|nslookup|host|pg_isready|` +
		`(kubectl|oc) (.* )?(get|describe|logs|wait|rollout status|version|cluster-info|config (use|current)-context)|` +
		`gcloud (.* )?(describe|list|ls|get-health|wait|wait-until|get-credentials)|gsutil (-q )?(ls|stat)|aws eks update-kubeconfig)( |$)`)
	changesCluster = pattern(`^(kubectl|oc) (.* )?(apply|create|patch|delete|annotate|label|exec|restart|scale|replace)( |$)`)
)

func commandLine(c *shell.Command) string {
	return strings.Join(append([]string{c.Name}, c.Args...), " ")
}

func isSleep(c *shell.Command) bool {
	return c.Name == "sleep" || strings.EqualFold(c.Name, "Start-Sleep")
}

// changesSomething reports whether a command does more than read and print.
func changesSomething(c *shell.Command) bool {
	if c.Name == "curl" || c.Name == "wget" {
		return c.WritesFile || !isPlainRequest(c)
	}
	line := commandLine(c)
	return c.WritesFile || !onlyReads().MatchString(line) || changesCluster().MatchString(line)
}

// waitsIn returns the waits of a script, in order.
func waitsIn(s *config.Script) (waits []scriptWait) {
	polls := map[*shell.Loop]bool{}
	for _, c := range s.Commands {
		if _, seen := polls[c.Loop]; !seen && c.Loop != nil {
			// A loop over items or lines is a wait only if it sleeps.
			if polls[c.Loop] = c.Loop.Open || slices.ContainsFunc(c.Loop.Commands, isSleep); polls[c.Loop] {
				waits = append(waits, scriptWait{c, c.Loop})
			}
		}
		if !polls[c.Loop] && (isSleep(c) || waitsByItself().MatchString(commandLine(c))) {
			waits = append(waits, scriptWait{first: c})
		}
	}
	return waits
}

// onlyWaits reports whether a block exists only to run one script, which waits and changes nothing.
func onlyWaits(n *node) bool {
	if len(n.Scripts) != 1 || !slices.Contains([]string{"null_resource", "terraform_data", "gcloud"}, kindOf(n)) || n.Get("provisioner", "file").IsWritten() {
		return false
	}
	s := n.Scripts[0]
	return !s.Partial && !slices.ContainsFunc(s.Commands, changesSomething) && len(waitsIn(s)) > 0
}

// createCommands returns, one to a line, the commands that run when a block is created.
func createCommands(n *node) string {
	var text strings.Builder
	for _, s := range n.Scripts {
		for _, c := range s.Commands {
			if !s.OnDestroy && c.Name != "echo" && c.Name != "printf" {
				text.WriteString(commandLine(c) + "\n")
			}
		}
	}
	return text.String()
}

// script is a script in the block that runs it.
type script struct {
	*config.Script
	at *node
}

// word returns a shell word as HCL, or "" if the shell computes it.
func (s script) word(g *gate, word string) string {
	if word == "" || strings.Contains(word, shell.Computed) {
		return ""
	}
	if config.Marker().FindString(word) == word {
		return g.copy(s.Value(word))
	}
	return config.Marker().ReplaceAllStringFunc(quote(word), func(marker string) string {
		if text := g.copy(s.Value(marker)); text != "" {
			return "${" + text + "}"
		}
		return placeholder
	})
}

// expectation is what a loop needs of a command before it ends.
type expectation struct {
	// goal is set if the loop goes by the exit status of the command, or of its pipeline.
	goal shell.Goal
	// conditionID is the Condition of the command that decides.
	conditionID int
	// filter is the command that its output is piped to, or nil.
	filter *shell.Command
	// The output has to be one of equals, none of differs, or not empty.
	equals, differs []string
	notEmpty        bool
	// unclear is true if the loop looks at the output in some other way.
	unclear bool
}

// expectationOf returns what a command's loop needs of it. ok is false if the loop does not go by that command.
func expectationOf(c *shell.Command) (e expectation, ok bool) {
	e = expectation{goal: c.Goal, conditionID: c.Condition, filter: c.Next, unclear: c.Next != nil && c.Next.Next != nil}
	if c.Loop == nil {
		return expectation{goal: shell.Success, filter: c.Next}, true
	}
	for _, test := range c.Loop.Commands {
		i := slices.IndexFunc(test.Args, func(arg string) bool { return strings.Contains(arg, c.Output()) })
		if i < 0 || test.Goal == 0 {
			continue
		}
		ok, e.conditionID = true, test.Condition
		switch args, holds := test.Args, test.Goal == shell.Success; {
		case test.Name == "echo" && test.Next != nil && e.filter == nil:
			e.goal, e.filter = test.Goal, test.Next
		case test.Name != "test" || args[i] != c.Output():
			e.unclear = true
		case len(args) == 1 && holds, len(args) == 2 && (args[0] == "-n" && holds || args[0] == "-z" && !holds):
			e.notEmpty = true
		case len(args) != 3 || i == 1 || strings.Contains(args[2-i], shell.Computed) || strings.Contains(args[2-i], "*"):
			e.unclear = true
		case !slices.Contains([]string{"=", "==", "-eq", "!=", "-ne"}, args[1]):
			e.unclear = true
		case holds == (args[1] != "!=" && args[1] != "-ne"):
			if !slices.Contains(e.equals, args[2-i]) {
				e.equals = append(e.equals, args[2-i])
			}
		case args[2-i] == "" || args[2-i] == "null":
			e.notEmpty = true
		default:
			e.differs = append(e.differs, args[2-i])
		}
	}
	return e, ok || c.Goal != 0
}

// comparesOutput reports whether the loop tests the output as a string.
func (e expectation) comparesOutput() bool { return e.notEmpty || len(e.equals)+len(e.differs) > 0 }

// onlySuccess reports whether the loop ends as soon as the command succeeds.
func (e expectation) onlySuccess() bool {
	return e.goal == shell.Success && e.filter == nil && !e.unclear && !e.comparesOutput()
}

// search returns, as an RE2 expression, what grep has to find in the output. It is "" if the loop needs anything else.
func (e expectation) search() string {
	if e.unclear || e.filter == nil || e.filter.Name != "grep" && e.filter.Name != "egrep" || e.goal != shell.Success && !e.notEmpty || len(e.equals)+len(e.differs) > 0 {
		return ""
	}
	line := e.filter.Split("-e -m")
	expression := line.Get("-e") + line.Word(0)
	if !line.HasOnly("-e -m -q -s -i -w -x -E -F -o --quiet") || len(line.Words) > 1 || len(line.Repeated) > 0 || strings.Contains(expression, shell.Computed) {
		return ""
	}
	if line.Has("-F") {
		expression = regexp.QuoteMeta(expression)
	} else if !line.Has("-E") && e.filter.Name == "grep" {
		// In a basic expression these characters are special with a backslash, and plain without one.
		expression = basicOperator().ReplaceAllStringFunc(expression, func(operator string) string {
			if len(operator) == 1 {
				return `\` + operator
			}
			if strings.ContainsAny(operator[1:], "+?(){}|") {
				return operator[1:]
			}
			return operator
		})
	}
	if line.Has("-x") {
		expression = "^(?:" + expression + ")$"
	} else if line.Has("-w") {
		expression = `\b(?:` + expression + `)\b`
	}
	if strings.ContainsAny(expression, "^$") {
		expression = "(?m)" + expression
	}
	if line.Has("-i") {
		expression = "(?i)" + expression
	}
	if _, err := regexp.Compile(expression); err != nil {
		return ""
	}
	return expression
}

var (
	basicOperator = pattern(`\\.|[+?(){}|]`)
	fieldPath     = pattern(`^(\.[A-Za-z_]\w*(\[\d+\])?)+$`)
	jqComparison  = pattern(`^(\S+) *== *("[\w .-]*"|true|false|\d+)$`)
	plainText     = pattern(`^[\w .:/-]+$`)
)

// condition returns the CEL that the loop needs of a field of an object, or "". The field is a path such as .status.phase.
// If it is "", the command prints JSON, and jq has to pick the field.
func (e expectation) condition(object, field string) string {
	if e.filter != nil && e.filter.Name == "jq" && field == "" && !e.unclear {
		line := e.filter.Split("")
		field, e.filter = line.Word(0), nil
		if line.Has("-e") && e.goal == shell.Success && !e.comparesOutput() {
			if match := jqComparison().FindStringSubmatch(field); match != nil && fieldPath().MatchString(match[1]) {
				return object + match[1] + " == " + strings.ReplaceAll(match[2], `"`, "'")
			}
			return onlyIf(fieldPath().MatchString(field), "!("+object+field+" in [null, false])")
		}
	}
	value := "string(" + object + field + ")"
	if !fieldPath().MatchString(field) || e.unclear {
		return ""
	}
	if e.filter != nil {
		search := e.search()
		return onlyIf(search != "" && !strings.Contains(search, "'"), value+".matches(r'"+search+"')")
	}
	var either, all []string
	for _, text := range slices.Concat(e.equals, e.differs) {
		if !plainText().MatchString(text) {
			return ""
		}
	}
	for _, text := range e.equals {
		either = append(either, value+" == '"+text+"'")
	}
	for _, text := range e.differs {
		all = append(all, value+" != '"+text+"'")
	}
	if len(either) > 0 {
		return strings.Join(either, " || ")
	}
	if e.notEmpty {
		all = append(all, value+" != ''")
	}
	return strings.Join(all, " && ")
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// wantsOneOf reports whether the loop waits for a word in the output, and that word is in a list.
func (e expectation) wantsOneOf(words string) bool {
	wanted := e.equals
	if e.filter != nil && e.search() != "" {
		wanted = []string{e.filter.Split("-m").Word(0)}
	} else if e.filter != nil || e.unclear || len(e.differs) > 0 {
		return false
	}
	return len(wanted) == 1 && slices.Contains(strings.Fields(words), strings.Trim(wanted[0], "^$"))
}
