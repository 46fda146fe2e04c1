package wire

import (
	"strconv"

	"github.com/buger/jsonparser"
)

// settingsKey holds the seed and the params, as in {"seed": 7, "params": {"fire_range": 25}}.
const settingsKey = "settings"

// AcceptSettings lets a line set the agent's seed and params. It is for a host whose input is as trusted as its own flags.
func (f *Feeder) AcceptSettings() { f.acceptsSettings = true }

func (f *Feeder) feedSettings(index int) {
	if !f.scanner.tokens[index].hasKind(jsonparser.Object) {
		f.warn(`"settings" is ignored: write it as {"seed": 7, "params": {"name": 25}}`)
		return
	}
	for memberIndex, member := range f.scanner.iterateChildren(index) {
		seed, err := strconv.ParseUint(string(f.scanner.getText(member)), 10, 64)
		switch key := string(f.scanner.getKey(member)); {
		case key == "seed" && err == nil:
			f.agent.SetSeed(seed, "")
		case key == "params" && member.hasKind(jsonparser.Object):
			f.feedParams(memberIndex)
		default:
			f.warn("the setting " + strconv.Quote(key) + ` is ignored: "settings" takes a whole number as "seed", and an object as "params"`)
		}
	}
}

func (f *Feeder) feedParams(index int) {
	for _, param := range f.scanner.iterateChildren(index) {
		if err := f.agent.SetParam(string(f.scanner.getKey(param)), f.readText(param)); err != nil {
			f.warn(err.Error())
		}
	}
}
