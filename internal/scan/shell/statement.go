package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// statements reads a list, whose result is that of its last statement.
func (r *reader) statements(list []*syntax.Stmt, s scope) {
	for i, statement := range list {
		own := s
		if i < len(list)-1 {
			own.goal = 0
		}
		r.statement(statement, own)
	}
}

func (r *reader) statement(statement *syntax.Stmt, s scope) {
	r.steps++
	if r.steps > maxCommands {
		r.Partial = true
		return
	}
	if statement.Negated {
		s.goal = -s.goal
	}
	for _, redirect := range statement.Redirs {
		writes := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, redirect.Op)
		if target := r.word(redirect.Word, s); writes && !strings.HasPrefix(target, "/dev/") {
			s.writesFile = true
		}
		r.word(redirect.Hdoc, s)
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		r.call(command, s)
	case *syntax.DeclClause:
		r.assign(command.Args, s)
	case *syntax.TestClause:
		r.test(command.X, s)
	case *syntax.BinaryCmd:
		r.binary(command, s)
	case *syntax.IfClause:
		r.branches(command, s)
	case *syntax.WhileClause:
		r.while(command, s)
	case *syntax.ForClause:
		s.loop = &Loop{Header: r.header(command.Loop, s)}
		s.goal = 0
		r.statements(command.Do, s)
	case *syntax.CaseClause:
		r.word(command.Word, s)
		s.conditional = true
		for _, item := range command.Items {
			r.statements(item.Stmts, s)
		}
	case *syntax.Block:
		r.statements(command.Stmts, s)
	case *syntax.Subshell:
		r.statements(command.Stmts, s)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt, s)
		}
	case *syntax.FuncDecl:
		if command.Name != nil {
			r.functions[command.Name.Value] = command.Body
		}
	}
}

func (r *reader) header(loop syntax.Loop, s scope) (words []string) {
	start := len(r.Commands)
	if items, named := loop.(*syntax.WordIter); named {
		words = r.words(items.Items, s)
		r.Variables[items.Name.Value] = Computed
	} else if counter, isCounter := loop.(*syntax.CStyleLoop); isCounter {
		if test, isComparison := counter.Cond.(*syntax.BinaryArithm); isComparison {
			limit, _ := test.Y.(*syntax.Word)
			words = []string{r.word(limit, s), r.Variables[r.word(limit, s)]}
		}
	}
	for _, c := range r.Commands[start:] {
		words = append(words, c.Args...)
	}
	return words
}

// newCondition returns a value for Command.Condition that no command has yet.
func (r *reader) newCondition() int {
	r.conditions++
	return r.conditions
}

// isEither reports whether one side of && or || is enough to meet a goal.
func isEither(isOr bool, goal Goal) bool { return goal != 0 && isOr == (goal == Success) }

// startsWithTest reports whether a statement only compares values.
func startsWithTest(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	_, isTest := statement.Cmd.(*syntax.TestClause)
	return isTest || isCall && len(call.Args) > 0 && (call.Args[0].Lit() == "[" || call.Args[0].Lit() == "test")
}

func (r *reader) binary(command *syntax.BinaryCmd, s scope) {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		start := len(r.Commands)
		r.statement(command.X, s)
		middle := len(r.Commands)
		r.statement(command.Y, s)
		if start < middle && middle < len(r.Commands) {
			r.Commands[middle-1].Next = r.Commands[len(r.Commands)-1]
		}
		return
	}
	left, right := s, s
	left.tested = true
	if s.goal == 0 {
		right.conditional = s.conditional || command.Op == syntax.OrStmt || startsWithTest(command.X)
		left.condition = r.newCondition()
		left.goal = goalOf([]*syntax.Stmt{command.Y})
		if command.Op == syntax.OrStmt {
			left.goal = -left.goal
		}
	}
	if isEither(command.Op == syntax.OrStmt, s.goal) {
		right.condition = r.newCondition()
	}
	r.statement(command.X, left)
	r.statement(command.Y, right)
}

func (r *reader) branches(clause *syntax.IfClause, s scope) {
	for ; clause != nil; clause = clause.Else {
		condition := s
		condition.tested = true
		condition.goal = goalOf(clause.Then)
		condition.condition = r.newCondition()
		r.statements(clause.Cond, condition)
		s.conditional = true
		r.statements(clause.Then, s)
	}
}

func (r *reader) while(clause *syntax.WhileClause, s scope) {
	s.loop = &Loop{Open: true}
	s.goal = 0
	condition := s
	condition.tested = true
	condition.goal = Failure
	condition.condition = r.newCondition()
	if clause.Until {
		condition.goal = Success
	}
	r.statements(clause.Cond, condition)
	s.loop.Open = !slices.ContainsFunc(s.loop.Commands, func(c *Command) bool {
		return c.Name == "read" || c.Name == "getopts" || slices.Contains(c.Args, "$#")
	})
	r.statements(clause.Do, s)
	condition.onlyTests = true
	r.statements(clause.Cond, condition)
}

// goalOf says what a branch means for the condition that leads to it: Success if the branch leaves the loop, or sets
// a flag for that, and Failure if it goes on waiting. It is zero for a branch that gives up or only prints.
func goalOf(branch []*syntax.Stmt) (goal Goal) {
	for _, statement := range branch {
		switch command := statement.Cmd.(type) {
		case *syntax.Block:
			goal = goalOf(command.Stmts)
		case *syntax.CallExpr:
			if len(command.Args) == 0 {
				if value := command.Assigns[0].Value; value != nil && slices.Contains([]string{"true", "1", "yes"}, plain(value)) {
					goal = Success
				}
				continue
			}
			switch name := command.Args[0].Lit(); {
			case name == "sleep" || name == "continue":
				goal = Failure
			case name != "break" && name != "exit" && name != "return":
			case name == "break" || len(command.Args) == 1 || command.Args[1].Lit() == "0":
				return Success
			default:
				return 0
			}
		}
	}
	return goal
}

// test records the comparisons in double brackets as commands.
func (r *reader) test(expr syntax.TestExpr, s scope) {
	operand := func(expr syntax.TestExpr) string {
		word, _ := expr.(*syntax.Word)
		return r.word(word, s)
	}
	switch expr := expr.(type) {
	case *syntax.ParenTest:
		r.test(expr.X, s)
	case *syntax.Word:
		r.record("test", []string{"-n", operand(expr)}, s)
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsNot {
			s.goal = -s.goal
			r.test(expr.X, s)
			return
		}
		r.record("test", []string{expr.Op.String(), operand(expr.X)}, s)
	case *syntax.BinaryTest:
		if expr.Op == syntax.AndTest || expr.Op == syntax.OrTest {
			r.test(expr.X, s)
			if isEither(expr.Op == syntax.OrTest, s.goal) {
				s.condition = r.newCondition()
			}
			r.test(expr.Y, s)
			return
		}
		r.record("test", []string{operand(expr.X), expr.Op.String(), operand(expr.Y)}, s)
	}
}
