package level

import "github.com/bridle/bridle/actuators/doom/wad"

// BossRule is an engine rule: when the last monster of type Monster dies, Effect applies to the sectors with Tag.
type BossRule struct {
	Monster int // editor number
	Effect  Effect
	Tag     int
}

// The editor numbers of the monsters that have a BossRule.
const (
	baron       = 3003
	cyberdemon  = 16
	mastermind  = 7
	mancubus    = 67
	arachnotron = 68
	keen        = 72
	bossBrain   = 88
)

// bossRulesByMap is keyed by map slot, because the engine applies these rules to any map loaded into the slot.
var bossRulesByMap = map[wad.MapID][]BossRule{
	{Episode: 1, Number: 8}: {{baron, FloorToLowest, 666}},
	{Episode: 2, Number: 8}: {{cyberdemon, Exit, 0}},
	{Episode: 3, Number: 8}: {{mastermind, Exit, 0}},
	{Episode: 4, Number: 6}: {{cyberdemon, DoorOpen, 666}},
	{Episode: 4, Number: 8}: {{mastermind, FloorToLowest, 666}},
	{Number: 7}:             {{mancubus, FloorToLowest, 666}, {arachnotron, FloorUpTexture, 667}},
}

// BossRules returns the rules for this map's slot whose monster type occurs in the map.
func (l *Level) BossRules() []BossRule {
	var rules []BossRule
	for _, rule := range append([]BossRule{{keen, DoorOpen, 666}, {bossBrain, Exit, 0}}, bossRulesByMap[l.ID]...) {
		for _, thing := range l.Things {
			if thing.Type == rule.Monster {
				rules = append(rules, rule)
				break
			}
		}
	}
	return rules
}
