package eye

// ConfusionMatrix counts columns by true label, and then by predicted label.
type ConfusionMatrix [Unsure][Unsure + 1]int

// Add counts the columns of one view.
func (m *ConfusionMatrix) Add(truth [Columns]Label, cards [Columns]Card) {
	for column, card := range cards {
		m[truth[column]][card.Label]++
	}
}

// Merge adds the counts of other.
func (m *ConfusionMatrix) Merge(other *ConfusionMatrix) {
	for truth := range m {
		for predicted, count := range other[truth] {
			m[truth][predicted] += count
		}
	}
}

// LabelMetrics holds the precision and the recall of one label, in per cent.
type LabelMetrics struct {
	Label     string  `json:"sight"`
	Columns   int     `json:"columns"` // number with this true label
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// Report holds the metrics of a ConfusionMatrix, in per cent. An abstention counts as an error.
type Report struct {
	Columns       int            `json:"columns"`
	Agreement     float64        `json:"agreement"`
	AlwaysNothing float64        `json:"always_nothing"` // the agreement of a classifier that always predicts Nothing
	Abstained     float64        `json:"abstained"`
	Labels        []LabelMetrics `json:"sights"`
}

func toPercent(part, total int) float64 { return 100 * float64(part) / float64(max(total, 1)) }

// ComputeReport returns the matrix's metrics.
func (m *ConfusionMatrix) ComputeReport() (report Report) {
	var labelled, predicted [Unsure + 1]int
	correct := 0
	for truth, row := range m {
		for card, count := range row {
			labelled[truth], predicted[card], report.Columns = labelled[truth]+count, predicted[card]+count, report.Columns+count
		}
		correct += row[truth]
	}
	for label := range Unsure {
		hits := m[label][label]
		report.Labels = append(report.Labels, LabelMetrics{label.String(), labelled[label],
			toPercent(hits, predicted[label]), toPercent(hits, labelled[label])})
	}
	report.Agreement = toPercent(correct, report.Columns)
	report.AlwaysNothing = toPercent(labelled[Nothing], report.Columns)
	report.Abstained = toPercent(predicted[Unsure], report.Columns)
	return report
}
