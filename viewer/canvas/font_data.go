package canvas

// GetFontData returns the embedded OpenType file of the regular or the bold font. The caller must not modify it.
func GetFontData(isBold bool) []byte {
	if isBold {
		return boldFontData
	}
	return regularFontData
}
