uniform samplerBuffer texcoords;  // Not an attribute, since all of a stored crowd shares one copy.
out vec3 direction;
out vec2 texcoord;

void main() {
    vec3 position, normal;
    vec4 tangent;
    fetchVertex(position, normal, tangent);
    direction = unit(normal);
    texcoord = texelFetch(texcoords, vertexIndex()).xy;
    gl_Position = project(position);
}
