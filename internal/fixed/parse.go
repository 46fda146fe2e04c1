package fixed

// Parsed is a number truncated toward zero. It saturates at ±(Limit+1).
type Parsed struct {
	Cut      int64
	Negative bool
	position int64 // of the magnitude, between those of Cut and the next value
}

// IsExact reports whether the scale holds every digit of the number.
func (p Parsed) IsExact() bool { return p.position == 0 }

// Rounded returns the nearest number, and the even one on a tie.
func (p Parsed) Rounded() int64 {
	switch {
	case p.position < fullCell/2, p.position == fullCell/2 && p.Cut%2 == 0:
		return p.Cut
	case p.Negative:
		return p.Cut - 1
	}
	return p.Cut + 1
}

// Parse reads a decimal number, which may have a sign and an exponent.
func Parse[Text string | []byte](text Text, scale int) (p Parsed, ok bool) {
	text, p.Negative = cutSign(text)
	end, integerDigits, digits := 0, -1, 0
	for ; end < len(text) && text[end]|0x20 != 'e'; end++ {
		switch c := text[end]; {
		case c-'0' <= 9:
			digits++
		case c == '.' && integerDigits < 0:
			integerDigits = digits
		default:
			return p, false
		}
	}
	if integerDigits < 0 {
		integerDigits = digits
	}
	remainingDigits := integerDigits + scale
	if end < len(text) {
		shift, ok := parseExponent(text[end+1:])
		if !ok {
			return p, false
		}
		remainingDigits += shift
	}
	for i := range end {
		if text[i] != '.' {
			p.appendDigit(int64(text[i]-'0'), remainingDigits)
			remainingDigits--
		}
	}
	for ; remainingDigits > 0 && p.Cut != 0 && p.Cut <= Limit; remainingDigits-- {
		p.appendDigit(0, remainingDigits)
	}
	if p.Negative {
		p.Cut = -p.Cut
	}
	return p, digits > 0
}

// appendDigit appends digit. remainingDigits counts the digits, this one included, that are still within the scale.
func (p *Parsed) appendDigit(digit int64, remainingDigits int) {
	switch {
	case remainingDigits > 0:
		p.Cut = min(min(p.Cut, Limit/10+1)*10+digit, Limit+1)
	case remainingDigits > -fractionDigits:
		p.position += 2 * digit * powers[fractionDigits-1+remainingDigits]
	case digit != 0:
		p.position |= 1
	}
}

func cutSign[Text string | []byte](text Text) (rest Text, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func parseExponent[Text string | []byte](text Text) (shift int, ok bool) {
	text, negative := cutSign(text)
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return 0, false
		}
		shift = min(shift*10+int(text[i]-'0'), 1<<26)
	}
	if negative {
		shift = -shift
	}
	return shift, len(text) > 0
}
