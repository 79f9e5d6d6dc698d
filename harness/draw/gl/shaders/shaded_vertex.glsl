out vec3 shadedDirection;
#if MOTION
out vec2 shadedMotion;
#endif

void main() {
    vec3 position, normal;
    vec4 tangent;
    fetchVertex(position, normal, tangent);
    gl_Position = project(position);
    shadedDirection = unit(normal);
#if TANGENTS
    shadedDirection = 0.5 * (shadedDirection + tangent.w * unit(tangent.xyz));
#endif
#if MOTION
    shadedMotion = gl_Position.xy - project(fetchLastPosition()).xy;
#endif
}
