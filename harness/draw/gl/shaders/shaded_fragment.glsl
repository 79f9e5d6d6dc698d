in vec3 shadedDirection;
layout(location = 0) out vec4 colour;
#if MOTION
in vec2 shadedMotion;
layout(location = 1) out vec2 motion;
#endif

void main() {
    colour = vec4(0.5 + 0.5 * shadedDirection, 1.0);
#if MOTION
    motion = shadedMotion;
#endif
}
