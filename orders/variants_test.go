package orders_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

const multilingualSource = `agent rover
enum Zone { 仓库, 码头, 倉庫, ホール, คลัง, 창고, depo, Işık, İskele, מחסן, A区, bay_2, sık, sik }
action stop
action drive(to: Zone, speed: decimal 0.0..2000.0) uses motion
goal GO { drive(to: 仓库, speed: 2.0) }
fallback stop
order "停止", "止まれ。", "หยุด", "रुको", "قف", "στάση", "¡alto!", "ilerlemeyi bırak", "всё стоп", "注意，停车" forbids motion
order "避开{z: Zone}", "{z}に入るな", "ห้ามเข้า{z}", "{z}에 가지 마", "{z}'dan uzak dur", "אל תיכנס ל{z}", "avoid {z}" forbids drive when drive.to == z
order "unter {n}", "限速{n}米", "السرعة {n}" caps drive.speed at n
order "区间{a: int 0..9},{b: int 0..9}" forbids drive when a < b
`

var multilingualPolicy = runtime.Must(runtime.Load("rover", multilingualSource))

func TestAVariantOfAPhraseIsAcceptedRestoredAndCancelled(t *testing.T) {
	for text, expected := range map[string]string{
		"避开仓库": "避开仓库", "避开 仓库": "避开仓库", "停 止": "停止", "停止。": "停止", "「停止」！": "停止", "避开“码头”。": "避开码头",
		"避开ａ区": "避开A区", "避开bay２": "避开bay 2", "止まれ": "止まれ。", "ﾎｰﾙに入るな｡": "ホールに入るな", "注意、 停车": "注意，停车",
		"ห้ามเข้าคลัง": "ห้ามเข้าคลัง", "창고에 가지마": "창고에 가지 마", "रुको।": "रुको", "قِفْ": "قف", "אל תיכנס למחסן": "אל תיכנס למחסן",
		"ΣΤΑΣΗ": "στάση", "alto": "¡alto", "İLERLEMEYİ BIRAK": "ilerlemeyi bırak", "ВСЕ СТОП": "всё стоп",
		"ışık’dan uzak dur": "Işık'dan uzak dur", "avoid iskele": "avoid İskele", "avoid sık": "avoid sık", "avoid sik": "avoid sik",
		"unter 0,5": "unter 0.5", "unter 0,125": "unter 0.125", "unter 1,25.": "unter 1.25", "unter 1234,500": "unter 1234.5",
		"限速０．５米。": "限速0.5米", "限速0。5米": "限速0.5米", "السرعة ٠٫٥": "السرعة 0.5", "unter ۱۲": "unter 12", "unter १,५": "unter 1.5", "unter ๙": "unter 9",
		"区间1，5。": "区间1,5",
	} {
		agent := multilingualPolicy.NewAgent()
		if err := agent.Order(text).Err(); err != nil {
			t.Errorf("%q is refused: %v", text, err)
			continue
		}
		runtime.Must(agent.Tick())
		restored := runtime.Must(multilingualPolicy.Restore(agent.Snapshot()))
		if actual := restored.Standing()[0].Text; actual != expected {
			t.Errorf("%q gives %q, expected %q", text, actual, expected)
		}
		if err := restored.Order("cancel " + text).Err(); err != nil {
			t.Errorf("%q is not cancelled: %v", text, err)
		}
	}
}

func TestCancelNeedsNoSpaceBeforeAScriptWithoutSpaces(t *testing.T) {
	for _, text := range []string{"cancel停止。", "ｃａｎｃｅｌ　ａｌｌ。"} {
		agent := multilingualPolicy.NewAgent()
		agent.Order("停止")
		answer := agent.Order(text)
		runtime.Must(agent.Tick())
		if answer.Err() != nil || !orders.IsCancellation(text) || len(agent.Standing()) != 0 {
			t.Errorf("%q gives %v, and leaves %v", text, answer.Err(), agent.Standing())
		}
	}
}

func TestAnAmbiguousOrDifferentTextIsRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"unter 1,500": "no comma", "unter 1.000,5": "no comma", "unter 1,2,3": "no comma", "unter ١,٥٠٠": "no comma",
		"unter 1, 5": "not an order", "unter 1、5": "not an order", "unter 1 000": "not an order", "unter -0,5": "negative",
		"停止？": "not an order", "不停止": "not an order", "avoiddepo": "not an order", "al to": "not an order", "。": "not an order",
		"避开sık。": "ambiguous", "区间1，１０。": "outside 0..9", "避开仓房": `the nearest: "避开仓库"`, "ΣΤΑΣ": `the nearest: "στάση"`,
	} {
		answer := multilingualPolicy.NewAgent().Order(text)
		if answer.Err() == nil || !strings.Contains(answer.Err().Error(), expected) || slices.Contains(answer.Refusal.Suggestions, text) {
			t.Errorf("%q gives %v, expected %q", text, answer.Err(), expected)
		}
	}
}

func TestARelease1PolicyRefusesVariants(t *testing.T) {
	policy := runtime.Must(runtime.LoadRelease1("rover", multilingualSource))
	for text, expected := range map[string]bool{"避开仓库": false, "停止。": false, "unter 0,5": false, "避开 仓库": true} {
		if isAccepted := policy.NewAgent().Order(text).Err() == nil; isAccepted != expected {
			t.Errorf("the acceptance of %q is %t, expected %t", text, isAccepted, expected)
		}
	}
}
