mat3x4 boneOf(uint joint) {
    int row = 3 * int(joint);
    return mat3x4(paletteRow(row), paletteRow(row + 1), paletteRow(row + 2));
}
