uniform vec4 palette[3 * BONES];
#if MOTION
uniform vec4 lastPalette[3 * BONES];
#endif

vec4 paletteRow(int row) {
#if MOTION
    if (inLastPose) return lastPalette[row];
#endif
    return palette[row];
}
