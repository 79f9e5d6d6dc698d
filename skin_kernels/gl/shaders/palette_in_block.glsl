uniform int firstRow;  // Of this draw's palettes, in the range that is bound.

vec4 paletteRow(int row) {
    int place = firstRow + 3 * BONES * gl_InstanceID + row;
#if MOTION
    if (inLastPose) return lastPalette[place];
#endif
    return palette[place];
}
