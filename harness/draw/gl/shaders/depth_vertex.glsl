// The normal is unused, so the driver strips its work, as it does in an engine's shadow pass.
void main() {
    vec3 position, normal;
    fetchVertex(position, normal);
    gl_Position = project(position);
}
