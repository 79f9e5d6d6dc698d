out vec3 direction;

void main() {
    vec3 position, normal;
    fetchVertex(position, normal);
    direction = unit(normal);
    gl_Position = project(position);
}
