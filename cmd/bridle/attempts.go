package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
)

// gameReport is a finished game, with its summary as a JSON value and as text.
type gameReport struct {
	game    *play.Game
	summary any
	text    string
}

// gameRunner completes config with a new world, and plays it. The report is empty if the game has no result.
type gameRunner func(ctx context.Context, config play.Config) (gameReport, error)

// playAndPrint calls runGame as often as --attempts allows, and prints the last report. inputs are the files that it reads.
func (f *worldFlags) playAndPrint(ctx context.Context, policy *runtime.Policy, inputs []string, runGame gameRunner) error {
	sessionConfig, err := f.newSessionConfig(policy, f.attemptLimit, inputs...)
	if err != nil {
		return err
	}
	if f.attemptLimit == 1 {
		report, err := runGame(ctx, play.Config{SessionConfig: sessionConfig, Orders: f.orders, Drive: f.driveGame})
		if report.game == nil {
			return err
		}
		return errors.Join(f.print(report.summary, report.text), err)
	}
	var lastReport gameReport
	attempts, err := play.RunAttempts(ctx, sessionConfig, f.attemptLimit, func(config play.SessionConfig) (*play.Game, error) {
		report, err := runGame(ctx, play.Config{SessionConfig: config, Orders: f.orders})
		if report.game != nil {
			lastReport = report
		}
		return report.game, err
	})
	if len(attempts) == 0 {
		return err
	}
	return errors.Join(err, f.printLearningCurve(lastReport, attempts))
}

// printLearningCurve prints lastReport followed by attempts, which in JSON are one more field of its summary.
func (f *worldFlags) printLearningCurve(lastReport gameReport, attempts []play.Attempt) error {
	const barWidth = 30
	summaryJSON, summaryErr := json.Marshal(lastReport.summary)
	attemptsJSON, attemptsErr := json.Marshal(attempts)
	if err := errors.Join(summaryErr, attemptsErr); err != nil {
		return err
	}
	summary := json.RawMessage(fmt.Sprintf(`%s,"attempts":%s}`, summaryJSON[:len(summaryJSON)-1], attemptsJSON))
	maxValue := int64(1)
	for _, attempt := range attempts {
		maxValue = max(maxValue, getBarValue(attempt))
	}
	var text textBuilder
	text.addLinef("%s\nAttempt  Outcome    Ticks  Failures  Rules", lastReport.text)
	for i, attempt := range attempts {
		bar := strings.Repeat("█", int(getBarValue(attempt)*barWidth/maxValue))
		text.addLinef("%7d  %-8s %7d  %8d  %5d  %s", i+1, attempt.Outcome, attempt.TickCount, attempt.FailureCount, attempt.RuleCount, bar)
	}
	return f.print(summary, text.String())
}

// getBarValue returns the failure count of a warehouse attempt, and the tick count of any other.
func getBarValue(attempt play.Attempt) int64 {
	if attempt.DeliveryCount != nil {
		return max(attempt.FailureCount, 0) // negative if a rule was struck during the attempt
	}
	return int64(attempt.TickCount)
}
