uniform samplerBuffer palette;
#if MOTION
uniform samplerBuffer lastPalette;
#endif

vec4 paletteRow(int row) {
    int place = 3 * BONES * instanceIndex() + row;
#if MOTION
    if (inLastPose) return texelFetch(lastPalette, place);
#endif
    return texelFetch(palette, place);
}
