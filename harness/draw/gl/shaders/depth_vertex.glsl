void main() { gl_Position = project(fetchPosition()); }
